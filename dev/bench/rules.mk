# `make bench ONLY=sm90` takes the rows whose name contains that, and BENCH_FLAGS goes to dev/bench/run.py.
.PHONY: bench
bench: all
	@scripts/setup --bench
	PYTHONPATH=dev/corpus scripts/with-nvcc python3 dev/bench/run.py --warpspin $(BUILD)/warpspin --folder $(BUILD)/corpus \
		$(BENCH_FLAGS) $(ONLY)

.PHONY: bench-chains
bench-chains: all
	scripts/with-nvcc python3 dev/bench/chains.py --warpspin $(BUILD)/warpspin
