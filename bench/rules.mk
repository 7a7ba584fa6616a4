# `make bench ONLY=sm90` takes the rows whose name contains that, and BENCH_FLAGS goes to bench/run.py.
.PHONY: bench
bench: all
	@scripts/setup --bench
	PYTHONPATH=corpus scripts/with-nvcc python3 bench/run.py --warpspin $(BUILD)/warpspin --folder $(BUILD)/corpus \
		$(BENCH_FLAGS) $(ONLY)
