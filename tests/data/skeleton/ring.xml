<?xml version="1.0" encoding="UTF-8"?>
<skeleton version="2" kernel="ring" ptx="ring.ptx" launch="grid 1, block 64" arch="90" warps_per_cta="2" shared_bytes="256">
  <region name="tile" space="shared" address="0" size="256"/>
  <file id="ring.cu" name="ring.cu"/>
  <site id="30" ptx_line="30" opcode="st.shared.f32">
    <source file="ring.cu" line="5"/>
  </site>
  <site id="33" ptx_line="33" opcode="bar.sync" sync="true">
    <source file="ring.cu" line="6"/>
  </site>
  <site id="38" ptx_line="38" opcode="ld.shared.f32">
    <source file="ring.cu" line="7"/>
  </site>
  <site id="40" ptx_line="40" opcode="bra"/>
  <shape id="0">
    <run length="4" lanes="0" count="32" stride="4" lane_stride="1"/>
  </shape>
  <cta x="0"/>
  <role warps="0">
    <loop counter="i" rounds="6" site="40">
      <if test="i >= 2">
        <bar.arrive site="33" id="2 + i % 2" threads="64"/>
        <bar.wait site="33" id="2 + i % 2"/>
      </if>
      <st site="30" shape="0" address="128 * (i % 2)"/>
      <bar.arrive site="33" id="i % 2" threads="64"/>
    </loop>
  </role>
  <role warps="1">
    <loop counter="i" rounds="6" site="40">
      <bar.arrive site="33" id="i % 2" threads="64"/>
      <bar.wait site="33" id="i % 2"/>
      <ld site="38" shape="0" address="128 * (i % 2)"/>
      <if test="i &lt; 4">
        <bar.arrive site="33" id="2 + i % 2" threads="64"/>
      </if>
    </loop>
  </role>
</skeleton>
