// upstream: slangc -target spirv -O0 -entry main
// gives: 1 2 3 4 5
// fault: branches to the selection construct
[[vk::binding(0)]] StructuredBuffer<int> data;
[[vk::binding(1)]] RWStructuredBuffer<int> result;
[shader("compute")] [numthreads(1, 1, 1)] void main() {
    for (int n = 0; n < 5; n++) result[n] = n + 1;
    do { if (data[1] == 1) continue; result[0] = 9; } while (false);
    do { if (data[1] == 1) break; result[1] = 9; } while (false);
    do { switch (data[2]) { case 2: continue; default: break; } result[2] = 9; } while (false);
    for (int turn = 0; turn < data[3]; turn++) {
        do {
            do { if (data[turn] == 1) continue; result[3] += data[0]; } while (false);
            if (data[turn] < 3) { if (data[turn] == 2) break; continue; }
            result[3] = 9;
        } while (false);
    }
    int turns = 0;
    do { turns++; if (data[4] == 4) continue; result[4] = 9; } while (turns < 1);
}
