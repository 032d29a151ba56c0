// Code that Sluice does not compile: a tool, and a file that replaces requests.

#include <mpi.h>

double *watched, seen;

int MPI_Barrier(MPI_Comm group) {
  seen += watched ? *watched : 0;
  return PMPI_Barrier(group);
}

void replace(MPI_Request *request, double *cell) {
  MPI_Request_free(request);
  MPI_Send_init(cell, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, request);
}
