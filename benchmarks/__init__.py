"""Each module measures one area beside its peers: `python -m benchmarks.<area>`."""
