#include "scft/propagation/cpu/slots.h"

/* A shorter step is left to one core, for which slots only add copies. */
static const double least_nanoseconds = 6000;

/* The slots of one pass while they are being given out. */
typedef struct tiles {
  km_stage *stage;
  int64_t size; /* of one tile */
  uint16_t *outputs;
  int32_t *used; /* [tiles] */
} tiles;

/* Gives the next free slot of its tile to the output at this place, and returns the new place. */
static int32_t take_slot(const tiles *own, int64_t place) {
  const int64_t pitch = own->stage->pass.pitch;
  const uint32_t at = (uint32_t)(place - own->stage->target);
  const uint32_t line = at / (uint32_t)pitch;
  const int64_t tile = line / KM_TILE;
  const int64_t slot = tile * own->size + own->used[tile]++;
  own->outputs[slot] = (uint16_t)((at - line * pitch) * KM_TILE + line % KM_TILE);
  return (int32_t)(own->stage->target + slot);
}

/* With orthogonal axes, a line that holds an orbit also supplies a part of its Laplacian, so the
 * tile has a slot for it. Any other orbit is read from the vector itself, as before. */
static void gather_from_slots(const km_laplacian *laplacian, const tiles *own) {
  km_stage *stage = own->stage;
  int32_t *gather = (int32_t *)stage->pass.gather;
  const int64_t entries = (int64_t)KM_TILE * km_pass_depth(&stage->pass);
  for (int64_t tile = 0; tile < km_divide_up(stage->pass.lines, KM_TILE); tile++) {
    const int64_t first = stage->target + tile * own->size;
    for (int32_t *entry = gather + tile * entries; entry < gather + (tile + 1) * entries; entry++) {
      int64_t slot = *entry;
      for (int part = 0; part < laplacian->count; part++) {
        const int64_t place = laplacian->places[part * laplacian->pitch + *entry];
        slot = place >= first && place < first + own->used[tile] ? place : slot;
      }
      *entry = (int32_t)slot;
    }
  }
  stage->pass.slot_outputs = own->outputs;
}

/* Two parts of an orbit on an axis of symmetry may read the same output. They share its slot. */
static void move_places(const tiles *passes, int count, const km_laplacian *laplacian,
                        int64_t orbit) {
  int32_t *places = (int32_t *)laplacian->places + orbit;
  int32_t earlier[KM_LAPLACIAN_PARTS];
  for (int part = 0; part < laplacian->count; part++) {
    const int32_t place = earlier[part] = places[part * laplacian->pitch];
    int same = 0;
    while (earlier[same] != place) {
      same++;
    }
    int pass = 0;
    while (pass + 1 < count && passes[pass + 1].stage->target <= place) {
      pass++;
    }
    places[part * laplacian->pitch] =
        same < part ? places[same * laplacian->pitch] : take_slot(&passes[pass], place);
  }
}

km_status km_lay_out_slots(km_pool *pool, km_program *step) {
  const int count = step->stage_count - 1;
  if (count < 1 || step->nanoseconds < least_nanoseconds) {
    return KM_OK;
  }
  for (int s = 0; s < count; s++) {
    if (step->stages[s].pass.kind != KM_PASS_MATRIX || step->stages[s].pass.split.blocks == 0) {
      return KM_OK;
    }
  }
  KM_SCOPED_POOL(temporary, pool->context);
  tiles passes[KM_MAX_STAGES] = {{.stage = step->stages}};
  for (int s = 0; s < count; s++) {
    const km_pass *pass = &step->stages[s].pass;
    passes[s] = (tiles){.stage = &step->stages[s], .size = KM_TILE * pass->pitch};
    KM_HOST_ARRAY(pool, passes[s].outputs, km_round_up(pass->lines * pass->pitch, KM_TILE));
    KM_HOST_ARRAY(&temporary, passes[s].used, km_divide_up(pass->lines, KM_TILE));
  }
  for (int64_t orbit = 0; orbit < step->orbits; orbit++) {
    move_places(passes, count, &step->laplacian, orbit);
  }
  for (int s = 0; s < count; s++) {
    gather_from_slots(&step->laplacian, &passes[s]);
  }
  return KM_OK;
}
