//! A web server on the loopback for a folder, which reads a `+` as a space, as S3 does.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

/// Returns its address. Under `/forbidding/` it answers 403 for a missing file, under `/private/` it
/// wants the user `me` and the password `secret`, and under `/endless/` a package never ends.
pub fn serve(root: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let root = root.clone();
            std::thread::spawn(move || answer(client, &root));
        }
    });
    address
}

fn answer(mut client: TcpStream, root: &Path) -> std::io::Result<()> {
    let mut reader = BufReader::new(client.try_clone()?);
    let mut head = String::new();
    while reader.read_line(&mut head)? > 2 {}
    let target = head.split(' ').nth(1).unwrap_or("/").replace('+', " ");
    let target = percent_decode_str(&target[1..]).decode_utf8_lossy();
    let (manner, path) = match target.split_once('/') {
        Some((manner @ ("forbidding" | "private" | "endless"), path)) => (manner, path),
        _ => ("", &*target),
    };
    if manner == "endless" && path.ends_with(".deb") {
        client.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")?;
        return std::io::copy(&mut std::io::repeat(0), &mut client).map(drop);
    }
    let (status, body) = match std::fs::read(root.join(path)) {
        _ if manner == "private" && !head.contains("Basic bWU6c2VjcmV0") => (401, Vec::new()),
        Ok(body) => (200, body),
        Err(_) if manner == "forbidding" => (403, Vec::new()),
        Err(_) => (404, Vec::new()),
    };
    let length = body.len();
    write!(client, "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n")?;
    client.write_all(&body)
}
