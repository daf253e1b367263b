#pragma once

/* The MPI or Slurm rank that the environment gives, or NONE. */
int capture_rank(void);
