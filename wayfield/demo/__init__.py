"""`wayfield demo`: the simulator and the real worker, on a broker that needs no installing."""
