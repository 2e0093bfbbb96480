/* The one step of the module phaser_mpi that Fortran cannot take: MPI_Comm_f2c() may be a macro,
 * and the type of its result differs between MPI libraries. */
#include <phaser/mpi.h>

int phaser_fortran_mpi_create(phaser_mpi_t **out, int comm, const phaser_options_t *options);

int phaser_fortran_mpi_create(phaser_mpi_t **out, int comm, const phaser_options_t *options)
{
    /* Before MPI-4's sessions, MPI_Comm_f2c() may abort if MPI is not running. */
    int initialised = false;
    int finalised = true;
    MPI_Initialized(&initialised);
    MPI_Finalized(&finalised);
    if (MPI_VERSION < 4 && (!initialised || finalised))
        return PHASER_INVALID;
    return phaser_mpi_create(out, MPI_Comm_f2c(comm), options);
}
