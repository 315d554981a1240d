#!/bin/sh
# Answers one HTTP request from /srv, as a bucket would: files alone, and no listings. Run by socat.
read -r method path _
while read -r header && [ "${#header}" -gt 1 ]; do :; done
echo "$path" >>/var/log/requests
if [ -f "/srv$path" ]; then
    printf 'HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %s\r\n\r\n' "$(wc -c <"/srv$path")"
    [ "$method" = HEAD ] || cat "/srv$path"
else
    printf 'HTTP/1.1 404 Not Found\r\nConnection: close\r\nContent-Length: 0\r\n\r\n'
fi
