km_sources(figures.c job.c log.c picture.c read.c requests.c result.c saved.c)
