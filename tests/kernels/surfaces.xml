<?xml version="1.0" encoding="UTF-8"?>
<launch version="1">
  <shape block="64"/>
  <argument index="0"><pointer buffer="surface"/></argument>
  <argument index="1"><pointer buffer="array"/></argument>
  <buffer name="surface" size="64">
    <u64>0x7478657470726177</u64>
    <u32 at="8">2 1 136 2 3 0</u32>
    <pointer at="32" buffer="array"/>
    <u64 at="40">816 0 0</u64>
  </buffer>
  <buffer name="array" size="816"/>
</launch>
