"""What runs workflows: the executor, the cache, worker processes, the cluster and the files that a run writes."""
