<?xml version="1.0" encoding="UTF-8"?>
<launch version="1">
  <shape block="64"/>
  <argument index="0"><pointer buffer="maps"/></argument>
  <argument index="1"><pointer buffer="tensor"/></argument>
  <buffer name="maps" size="384">
    <tensor-map buffer="tensor" type="f32" sizes="32,6" strides="128" box="32,4"/>
    <tensor-map at="128" buffer="tensor" type="f32" sizes="32,6" strides="128" box="8,8" swizzle="128B"/>
    <tensor-map at="256" buffer="tensor" type="f32" sizes="32,6" strides="128" box="32,4" element-strides="1,2"/>
  </buffer>
  <buffer name="tensor" size="1024"/>
</launch>
