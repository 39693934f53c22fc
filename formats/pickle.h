/* Spells out a Python pickle as text, to be matched. Nothing in it is ever run or built. */
#pragma once

#include "formats/span.h"

/* Takes one pickle off the front, and returns its names, texts, numbers and tuples' ends in order,
 * each followed by a space: "torch LongStorage 0 cpu 10 ) ". Returns null if it is cut short, is
 * long, or holds more than what torch.save writes for a tensor. */
char *tutti_pickle_spell(tutti_byte_span *bytes);
