package hadooplab.hadoop;

import hadooplab.Host;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import java.io.IOException;
import java.util.regex.Pattern;
import javax.servlet.FilterChain;
import javax.servlet.ServletRequest;
import javax.servlet.ServletResponse;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;

/** Keeps web sites that the learner visits from using the browser to reach Hadoop's pages. */
public final class WebGuard {
    private static final Pattern LOCAL = Pattern.compile("(?i)(http://)?(([a-z0-9-]+\\.)?localhost|127\\.0\\.0\\.1)(:\\d+)?");

    /** Every daemon's Jetty pages. */
    public static boolean refused(ServletRequest request, ServletResponse response, FilterChain chain) throws IOException {
        var http = (HttpServletRequest) request;
        if (allowed(http.getHeader("Host"), http.getHeader("Origin"))) return false;
        ((HttpServletResponse) response).sendError(403, "This page answers only as localhost");
        return true;
    }

    /** A DataNode's WebHDFS, which Netty serves. */
    public static boolean refused(ChannelHandlerContext channel, HttpRequest request) {
        if (allowed(request.headers().get("Host"), request.headers().get("Origin"))) return false;
        channel.writeAndFlush(new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.FORBIDDEN))
                .addListener(ChannelFutureListener.CLOSE);
        return true;
    }

    private static boolean allowed(String host, String origin) {
        boolean local = host != null && LOCAL.matcher(host).matches() && (origin == null || LOCAL.matcher(origin).matches());
        if (local) Host.touch();
        return local;
    }
}
