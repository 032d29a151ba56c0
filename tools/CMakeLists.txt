# Programs in bin/.
