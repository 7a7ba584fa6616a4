class Error(Exception):
    """Nothing was checked: the launch cannot be recorded, or warpspin refused it."""
