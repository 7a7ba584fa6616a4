<?xml version="1.0" encoding="UTF-8"?>
<launch version="1" label="--k=64">
  <kernel ptx="kernels.ptx" name="plain"/>
  <device arch="sm_100" sms="4" carveout="0"/>
  <shape grid="8,2" block="128" cluster="2" preferred-cluster="4,2" shared="2048" registers="64" cooperative="true"/>
  <note>Assumes &lt;nothing&gt; &amp; more.</note>
  <argument index="0" size="8">
    <pointer buffer="sizes" offset="16"/>
  </argument>
  <argument index="1" size="4">
    <unknown size="4" low="-1" high="8"/>
  </argument>
  <argument index="2" size="4">
    <f32>0.25</f32>
  </argument>
  <argument index="3" size="160">
    <s32>1 -2 3</s32>
    <u8 at="13">7 8</u8>
    <tensor-map at="32" buffer="matrix" offset="32" type="bf16" sizes="128,4294967296" strides="256" box="64,8" element-strides="1,2" swizzle="128B" fill="nan"/>
  </argument>
  <argument index="4" size="8" omitted="true"/>
  <buffer name="sizes" address="0x10000000000" size="256">
    <zeros size="128"/>
    <tensor-map at="128" type="u8" sizes="1" box="16"/>
  </buffer>
  <buffer name="matrix" address="0x11000000000"/>
  <buffer name="table" symbol="table" size="8">
    <s32 at="4">9</s32>
  </buffer>
</launch>
