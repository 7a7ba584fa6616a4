<?xml version="1.0" encoding="UTF-8"?>
<launch version="1">
  <shape block="64"/>
  <argument index="0"><pointer buffer="maps"/></argument>
  <argument index="1"><pointer buffer="tensor"/></argument>
  <buffer name="maps" size="896">
    <tensor-map buffer="tensor" type="f32" sizes="32,200" strides="128" box="16,1"/>
    <tensor-map at="128" buffer="tensor" type="f32" sizes="32,200" strides="128" box="16,2"/>
    <tensor-map at="256" buffer="tensor" type="f32" sizes="32,300" strides="128" box="16,2"/>
    <tensor-map at="384" buffer="tensor" type="u4-align16" sizes="256,200" strides="128" box="128,2"/>
    <tensor-map at="512" buffer="tensor" type="u6-align16" sizes="128,200" strides="128" box="128,2"/>
    <tensor-map at="640" buffer="tensor" type="f32" sizes="32,10,20" strides="128,1280" im2col="true" channels="16"
                pixels="4" lower-corner="-1" upper-corner="-1"/>
    <tensor-map at="768" buffer="tensor" type="f32" sizes="32,200" strides="128" box="32,2" swizzle="128B"/>
  </buffer>
  <buffer name="tensor" size="25600"/>
</launch>
