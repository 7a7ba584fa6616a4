# `make examples` regenerates the committed PTX and launch files. Nothing else needs nvcc.
.PHONY: examples

# $(call example_ptx,FOLDER,ARCH,VARIANT,MACRO). nvcc writes absolute paths; those committed start at the repository.
define example_ptx
scripts/with-nvcc nvcc -ptx -lineinfo -arch=$(2) -D$(4) examples/$(1)/$(1).cu -o $(BUILD)/examples/$(3).ptx
sed -E -i 's|^(\s*\.file\s+[0-9]+ ").*/(examples/$(1)/)|\1\2|' $(BUILD)/examples/$(3).ptx
! grep -E '^\s*\.file\s+[0-9]+ "/' $(BUILD)/examples/$(3).ptx
mv $(BUILD)/examples/$(3).ptx examples/$(1)/$(3).ptx
endef

examples: all
	@mkdir -p $(BUILD)/examples
	$(call example_ptx,ssd,sm_100a,four_frees,FOUR_FREES)
	$(call example_ptx,ssd,sm_100a,early_free,EARLY_FREE)
	$(call example_ptx,ssd,sm_100a,fixed,FIXED)
	$(call example_ptx,grouped_gemm,sm_90a,group_wait,GROUP_WAIT)
	$(call example_ptx,grouped_gemm,sm_90a,drain,DRAIN)
	$(call example_ptx,grouped_gemm,sm_90a,two_maps,TWO_MAPS)
	scripts/with-nvcc nvcc -cudart=shared -gencode=arch=compute_90a,code=compute_90a -DGROUP_WAIT \
		examples/grouped_gemm/grouped_gemm.cu -o $(BUILD)/examples/grouped_gemm -lcuda
	$(BUILD)/warpspin capture -o $(BUILD)/examples/capture -- $(BUILD)/examples/grouped_gemm
	sed -E -i 's/ ptx="[^"]*"/ ptx="group_wait.ptx"/' $(BUILD)/examples/capture/launch-1.xml
	mv $(BUILD)/examples/capture/launch-1.xml examples/grouped_gemm/launch.xml
