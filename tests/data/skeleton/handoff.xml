<?xml version="1.0" encoding="UTF-8"?>
<skeleton version="2" kernel="handoff" ptx="handoff.ptx" launch="grid 1, block 64" arch="90" warps_per_cta="2" shared_bytes="256">
  <region name="tile" space="shared" address="0" size="128"/>
  <file id="handoff.cu" name="handoff.cu"/>
  <site id="30" ptx_line="30" opcode="st.shared.f32">
    <source file="handoff.cu" line="5"/>
  </site>
  <site id="33" ptx_line="33" opcode="bar.sync" sync="true">
    <source file="handoff.cu" line="6"/>
  </site>
  <site id="38" ptx_line="38" opcode="ld.shared.f32">
    <source file="handoff.cu" line="7"/>
  </site>
  <shape id="0">
    <run length="4" lanes="0" count="32" stride="4" lane_stride="1"/>
  </shape>
  <cta x="0">
    <warp index="0">
      <st site="30" shape="0" address="0"/>
      <bar.arrive site="33" id="0" threads="64"/>
      <bar.wait site="33" id="0"/>
    </warp>
    <warp index="1">
      <bar.arrive site="33" id="0" threads="64"/>
      <bar.wait site="33" id="0"/>
      <ld site="38" shape="0" address="0"/>
    </warp>
  </cta>
</skeleton>
