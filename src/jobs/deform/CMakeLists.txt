km_sources(grains.c log.c result.c run.c)
