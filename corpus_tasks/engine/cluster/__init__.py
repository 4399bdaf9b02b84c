"""This package runs calls on dask.distributed. Only a run with work for a cluster imports it."""
