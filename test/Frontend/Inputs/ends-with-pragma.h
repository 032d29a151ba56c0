#pragma spd offload
