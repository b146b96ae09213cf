km_sources(candidates.c diagram.c journal.c plane.c potential.c record.c result.c rounds.c
  spinodal.c state.c tables.c tie_line.c search/coexistence.c search/curve.c search/floor.c
  search/landmarks.c search/requests.c search/rules.c search/search.c search/seeds.c)
