"""Follow one variant over gRPC, with a client generated from the protos.

    pip install grpcio grpcio-tools
    python -m grpc_tools.protoc -I proto --python_out=DIR --pyi_out=DIR --grpc_python_out=DIR proto/shaderd/v1/*.proto
    PYTHONPATH=DIR python follow.py SOCKET MANIFEST SHADER [AXIS=VALUE]...

`shaderd daemon status` prints the socket's path.
"""

import argparse
from pathlib import Path

import grpc
from shaderd.v1 import shaderd_pb2, shaderd_pb2_grpc


def main() -> None:
    parser = argparse.ArgumentParser(description="Follow one variant over gRPC.")
    parser.add_argument("socket")
    parser.add_argument("manifest", type=Path)
    parser.add_argument("shader")
    parser.add_argument("settings", nargs="*", metavar="AXIS=VALUE")
    arguments = parser.parse_args()

    project = shaderd_pb2.Project(manifest=str(arguments.manifest.absolute()))
    permutation = dict(setting.split("=", 1) for setting in arguments.settings)
    name = shaderd_pb2.VariantName(shader=arguments.shader, permutation=permutation)
    # gRPC's default authority for a Unix socket is its path, which is no valid host name.
    options = [("grpc.default_authority", "localhost")]
    with grpc.insecure_channel(f"unix:{arguments.socket}", options) as channel:
        daemon = shaderd_pb2_grpc.ShaderdStub(channel)
        subscriptions = [shaderd_pb2.Subscription(variant=name)]
        for update in daemon.Subscribe(shaderd_pb2.SubscribeRequest(project=project, subscriptions=subscriptions)):
            for change in update.changes:
                used = [binding.name for binding in change.variant.layout.bindings if binding.used]
                print(f"{update.generation}: {change.variant.digest} binds {', '.join(used)}", flush=True)
            for diagnostic in update.diagnostics:
                print(f"{update.generation}: {diagnostic.file}:{diagnostic.line}: {diagnostic.message}", flush=True)


if __name__ == "__main__":
    main()
