"""A debuginfod server for ./server, on loopback. It answers nothing until ./release is opened."""
import functools
import http.server
import os

handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory="server")
with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
    with open("port.new", "w") as file:
        print(server.server_address[1], file=file)
    os.rename("port.new", "port")
    open("release").close()
    server.serve_forever()
