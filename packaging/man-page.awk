# Turns one --help text into roff. A line that ends in a colon is a heading. Under it, two spaces part a term from its
# meaning, except among the examples, which stay as they are.
function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/`/, "\\(ga", text)
    return "\\&" text
}

function end_example() {
    if (in_example) print ".EE"
    in_example = 0
}

/^$/ { end_example(); pending_break = 1; next }
/^[a-z][^:]*:$/ { end_example(); heading = substr($0, 1, length($0) - 1); print ".SS " escaped(heading); pending_break = 0; next }
/^  / && heading == "examples" {
    if (pending_break) print ".PP"
    if (!in_example) print ".EX"
    in_example = 1; pending_break = 0
    # A remark goes above its command, so that the line fits.
    line = substr($0, 3)
    if (match(line, /  +/)) {
        print escaped("# " substr(line, RSTART + RLENGTH))
        line = substr(line, 1, RSTART - 1)
    }
    print escaped(line)
    next
}
/^   / { sub(/^ +/, ""); print escaped($0); next }
/^  / {
    term = substr($0, 3); meaning = ""
    if (match(term, /  +/)) { meaning = substr(term, RSTART + RLENGTH); term = substr(term, 1, RSTART - 1) }
    print ".TP\n\\fB" escaped(term) "\\fR"
    if (meaning != "") print escaped(meaning)
    next
}
{
    end_example()
    if (NR > 1) print (pending_break ? ".PP" : ".br")
    pending_break = 0
    print escaped($0)
}
