// For `last-directive`.
#pragma shader_stage(compute)
void main() {}
