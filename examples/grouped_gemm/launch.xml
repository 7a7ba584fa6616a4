<?xml version="1.0" encoding="UTF-8"?>
<launch version="1">
  <kernel ptx="group_wait.ptx" name="grouped_gemm"/>
  <device arch="sm_90" sms="132"/>
  <shape grid="1" block="64" cluster="1" shared="0"/>
  <argument index="0" size="128">
    <tensor-map buffer="buffer0" type="f32" sizes="32,12" strides="128" box="32,4"/>
  </argument>
  <argument index="1" size="8">
    <pointer buffer="arg1"/>
  </argument>
  <argument index="2" size="8">
    <pointer buffer="arg2"/>
  </argument>
  <argument index="3" size="8">
    <pointer buffer="arg3"/>
  </argument>
  <argument index="4" size="4">
    <s32>3</s32>
  </argument>
  <buffer name="buffer0" address="0x117190000000" size="1536"/>
  <buffer name="arg1" address="0x117590000000" size="256"/>
  <buffer name="arg2" address="0x117490000000" size="24">
    <pointer buffer="buffer0"/>
    <pointer at="8" buffer="buffer1"/>
    <pointer at="16" buffer="buffer2"/>
  </buffer>
  <buffer name="arg3" address="0x117690000000" size="128"/>
  <buffer name="buffer1" address="0x117290000000" size="1536"/>
  <buffer name="buffer2" address="0x117390000000" size="1536"/>
</launch>
