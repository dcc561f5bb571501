"""The gateway's side of running a program: the pool of workers, and each run."""
