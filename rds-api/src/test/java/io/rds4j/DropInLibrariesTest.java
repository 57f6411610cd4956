package io.rds4j;

import static io.rds4j.Nodes.addressOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.NumberedStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Future;
import org.apache.commons.net.DatagramSocketFactory;
import org.apache.commons.net.tftp.TFTP;
import org.apache.commons.net.tftp.TFTPAckPacket;
import org.apache.commons.net.tftp.TFTPClient;
import org.apache.commons.net.tftp.TFTPDataPacket;
import org.apache.commons.net.tftp.TFTPPacket;
import org.apache.commons.net.tftp.TFTPPacketException;
import org.bouncycastle.tls.DTLSClientProtocol;
import org.bouncycastle.tls.DTLSServerProtocol;
import org.bouncycastle.tls.DTLSTransport;
import org.bouncycastle.tls.PSKTlsClient;
import org.bouncycastle.tls.PSKTlsServer;
import org.bouncycastle.tls.ProtocolVersion;
import org.bouncycastle.tls.TlsPSKIdentityManager;
import org.bouncycastle.tls.UDPTransport;
import org.bouncycastle.tls.crypto.impl.bc.BcTlsCrypto;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Unmodified UDP libraries on our socket. Our counters show that none of them has gone back to UDP. */
class DropInLibrariesTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final int PATIENCE_MILLIS = (int) Await.DEADLINE.toMillis();
    private static final int MTU = 1500;
    private static final byte[] SHARED_KEY = "sixteen byte key".getBytes(UTF_8);

    @RegisterExtension
    final Nodes nodes = new Nodes();

    @Test
    void commonsNetDownloadsAFileOverTftp() throws Exception {
        int blocks = 40;
        byte[] file =
                NumberedStream.fixed(1, blocks * TFTPPacket.SEGMENT_SIZE - 100).payload(0);
        RdsNode serverNode = nodes.node();
        RdsNode clientNode = nodes.node();
        TFTP control = open(new TFTP(), serverNode);
        TFTP transfer = open(new TFTP(), serverNode);
        TFTPClient client = open(new TFTPClient(), clientNode);
        ByteArrayOutputStream download = new ByteArrayOutputStream();

        Future<?> serving = nodes.inBackground(() -> serve(control.receive(), transfer, file));
        client.receiveFile("file", TFTP.BINARY_MODE, download, LOOPBACK, control.getLocalPort());
        serving.get();

        assertThat(download.toByteArray()).isEqualTo(file);
        assertThat(clientNode.stats().counter("datagrams_received")).isEqualTo(blocks);
        assertThat(serverNode.stats().counter("datagrams_received")).isEqualTo(blocks + 1);
    }

    @Test
    void bouncyCastleShakesHandsAndEchoesOverDtls() throws Exception {
        RdsNode serverNode = nodes.node();
        RdsNode clientNode = nodes.node();
        RdsSocket serverSocket = Nodes.bind(serverNode);
        RdsSocket clientSocket = Nodes.bind(clientNode);
        serverSocket.connect(addressOf(clientSocket));
        clientSocket.connect(addressOf(serverSocket));
        byte[] message = "over DTLS over rds4j".getBytes(UTF_8);

        Future<?> echoing = nodes.inBackground(() -> {
            DTLSTransport server =
                    new DTLSServerProtocol().accept(new DtlsServer(), new UDPTransport(serverSocket, MTU));
            byte[] received = receive(server);
            server.send(received, 0, received.length);
        });
        DTLSTransport client = new DTLSClientProtocol().connect(new DtlsClient(), new UDPTransport(clientSocket, MTU));
        client.send(message, 0, message.length);

        assertThat(receive(client)).isEqualTo(message);
        echoing.get();
        assertThat(serverNode.stats().counter("datagrams_received")).isGreaterThan(2);
        assertThat(clientNode.stats().counter("datagrams_received")).isGreaterThan(2);
    }

    @Test
    void jGroupsKeepsThreeMembersTogetherAcrossResets() {
        try (ChildJvm jvm = ChildJvm.of(DropInJGroups.class)
                .jvmFlags("-Djava.net.preferIPv4Stack=true")
                .start()) {
            assertThat(jvm.awaitExit(Duration.ofMinutes(3))).as(jvm::output).isZero();
            jvm.awaitLine("survived");
        }
    }

    private static <T extends TFTP> T open(T tftp, RdsNode node) throws SocketException {
        tftp.setDatagramSocketFactory(new NodeSockets(node));
        tftp.setDefaultTimeout(Await.DEADLINE);
        tftp.open(0, LOOPBACK);
        return tftp;
    }

    private static void serve(TFTPPacket request, TFTP transfer, byte[] file) throws IOException, TFTPPacketException {
        for (int block = 1, offset = 0; offset < file.length; block++, offset += TFTPPacket.SEGMENT_SIZE) {
            int length = Math.min(TFTPPacket.SEGMENT_SIZE, file.length - offset);
            transfer.send(new TFTPDataPacket(request.getAddress(), request.getPort(), block, file, offset, length));
            assertThat(((TFTPAckPacket) transfer.receive()).getBlockNumber()).isEqualTo(block);
        }
    }

    private static byte[] receive(DTLSTransport transport) throws IOException {
        byte[] buffer = new byte[transport.getReceiveLimit()];
        return Arrays.copyOf(buffer, transport.receive(buffer, 0, buffer.length, PATIENCE_MILLIS));
    }

    private record NodeSockets(RdsNode node) implements DatagramSocketFactory {
        @Override
        public DatagramSocket createDatagramSocket() throws SocketException {
            return createDatagramSocket(0);
        }

        @Override
        public DatagramSocket createDatagramSocket(int port) throws SocketException {
            return createDatagramSocket(port, LOOPBACK);
        }

        @Override
        public DatagramSocket createDatagramSocket(int port, InetAddress address) throws SocketException {
            try {
                return node.bind(new InetSocketAddress(address, port));
            } catch (IOException e) {
                throw new SocketException(e.toString());
            }
        }
    }

    private static final class DtlsClient extends PSKTlsClient {
        DtlsClient() {
            super(new BcTlsCrypto(), "client".getBytes(UTF_8), SHARED_KEY);
        }

        @Override
        protected ProtocolVersion[] getSupportedVersions() {
            return ProtocolVersion.DTLSv12.only();
        }
    }

    private static final class DtlsServer extends PSKTlsServer {
        DtlsServer() {
            super(new BcTlsCrypto(), new TlsPSKIdentityManager() {
                @Override
                public byte[] getHint() {
                    return null;
                }

                @Override
                public byte[] getPSK(byte[] identity) {
                    return SHARED_KEY.clone();
                }
            });
        }

        @Override
        protected ProtocolVersion[] getSupportedVersions() {
            return ProtocolVersion.DTLSv12.only();
        }
    }
}
