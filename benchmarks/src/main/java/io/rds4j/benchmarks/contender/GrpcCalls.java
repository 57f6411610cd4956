package io.rds4j.benchmarks.contender;

import io.grpc.CallOptions;
import io.grpc.KnownLength;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/** Unary calls of grpc-java at its leanest: byte arrays, direct executors, and no retries, deadlines or TLS. */
final class GrpcCalls implements CallEndpoint {
    private static final String SERVICE = "s";
    private static final MethodDescriptor<byte[], byte[]> ECHO = MethodDescriptor.newBuilder(new Bytes(), new Bytes())
            .setType(MethodDescriptor.MethodType.UNARY)
            .setFullMethodName(MethodDescriptor.generateFullMethodName(SERVICE, "e"))
            .build();

    @Override
    public int serve() throws IOException {
        var service = ServerServiceDefinition.builder(SERVICE)
                .addMethod(ECHO, ServerCalls.asyncUnaryCall((request, answer) -> {
                    answer.onNext(request);
                    answer.onCompleted();
                }));
        return NettyServerBuilder.forAddress(new InetSocketAddress(Endpoint.LOOPBACK, 0))
                .directExecutor()
                .addService(service.build())
                .build()
                .start()
                .getPort();
    }

    @Override
    public Client connect(int port) {
        ManagedChannel channel = NettyChannelBuilder.forAddress(new InetSocketAddress(Endpoint.LOOPBACK, port))
                .usePlaintext()
                .directExecutor()
                .disableRetry()
                .build();
        return request -> {
            var answer = new CompletableFuture<ByteBuffer>();
            ClientCalls.asyncUnaryCall(channel.newCall(ECHO, CallOptions.DEFAULT), request, new Completer(answer));
            return answer;
        };
    }

    private record Completer(CompletableFuture<ByteBuffer> answer) implements StreamObserver<byte[]> {
        @Override
        public void onNext(byte[] bytes) {
            answer.complete(ByteBuffer.wrap(bytes));
        }

        @Override
        public void onError(Throwable cause) {
            answer.completeExceptionally(cause);
        }

        @Override
        public void onCompleted() {}
    }

    private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
        @Override
        public InputStream stream(byte[] bytes) {
            return new ByteArrayInputStream(bytes);
        }

        @Override
        public byte[] parse(InputStream in) {
            try {
                return in instanceof KnownLength ? in.readNBytes(in.available()) : in.readAllBytes();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
