// All that the model adds to a program. The size of this object file is what max_bytes bounds.
#include "digits.h"

int classify(const float *row) { return digits_predict(row); }
