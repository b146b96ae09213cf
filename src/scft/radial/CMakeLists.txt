km_sources(domain.c iterate.c newton.c propagate.c residuals.c solver.c sweep.c uniform.c)
