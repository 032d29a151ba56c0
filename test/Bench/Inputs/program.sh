#!/bin/sh
case $(cat flags) in
  *vector-length=4) seconds=1 && echo different ;;
  *tile=512,32*) seconds=2 ;;
  *tile=512*) seconds=3 ;;
  *unroll=16*) seconds=4 ;;
  *) seconds=8 ;;
esac
echo "{\"seconds\": $seconds}" > "$SLUICE_REPORT"
