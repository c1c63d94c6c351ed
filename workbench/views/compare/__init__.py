"""The Compare page: EnsembleLens, after Xu, Xia, Mu, Wang and Cao."""
