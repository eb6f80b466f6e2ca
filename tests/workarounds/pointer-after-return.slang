// upstream: slangc -target spirv -O0 -entry main -stage compute | spirv-opt -O
// lacks: (?s)OpStore.*OpLoad %_ptr_PhysicalStorageBuffer_(Node|_struct)
// fault: the code has
struct Node { Node* next; int value; };
struct List { Node** head; int* words; };
[[vk::push_constant]] List list;
[shader("compute")] [numthreads(1, 1, 1)] void main() {
    Node* node;
    do {
        if (list.words[1] != 0) return;
        node = *list.head;
        *list.head = node.next;
    } while (node.value == 0);
    list.words[0] = node.value;
}
