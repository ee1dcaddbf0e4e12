"""The pure core: data, schemes, partitions, metrics, comparisons and checks."""
