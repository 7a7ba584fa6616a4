<launch version="1">
  <shape block="64,2" grid="2"/>
  <role name="producer" warps="0-1,3"/>
  <argument index="3">
    <u64>1 0x2</u64><f64 at="16">1e3</f64><s16 at="24">-4</s16><file at="32" path="bytes.bin" size="16"/>
    <unknown at="4" size="8"/><unknown at="64" size="2" low="0" high="9"/>
  </argument>
  <buffer name="maps" size="512">
    <tensor-map buffer="maps" type="u6-align16" sizes="128,2" strides="128" box="128,1" swizzle="128B-atom-64B"/>
    <tensor-map at="128" type="f16" sizes="16,2,2" strides="32,64" im2col="true" interleave="32B" swizzle="32B"/>
  </buffer>
</launch>
