//! A loopback HTTP server that answers as a test scripts it to, and notes what it is asked.

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

#[derive(Clone)]
pub enum Reply {
    /// Sent as it is; then the connection closes.
    Raw(Vec<u8>),
    /// Sent as it is; then nothing, until the client gives up.
    Stall(Vec<u8>),
    /// Held back until this many requests have met at such a reply.
    Meet(usize, Box<Reply>),
}

fn head(status: u16, headers: &str, length: usize) -> Vec<u8> {
    format!("HTTP/1.1 {status} X\r\n{headers}Content-Length: {length}\r\nConnection: close\r\n\r\n")
        .into()
}

impl Reply {
    pub fn new(status: u16, headers: &str, body: &[u8]) -> Self {
        Self::Raw([&head(status, headers, body.len()), body].concat())
    }

    pub fn ok(body: impl AsRef<[u8]>) -> Self {
        Self::new(200, "", body.as_ref())
    }

    pub fn status(status: u16) -> Self {
        Self::new(status, "", b"")
    }

    pub fn redirect(location: &str) -> Self {
        Self::new(302, &format!("Location: {location}\r\n"), b"")
    }

    pub fn web_page() -> Self {
        Self::new(200, "Content-Type: text/html; charset=utf-8\r\n", b"<html>Please log in</html>")
    }

    /// The start of a reply that promises `length` bytes.
    pub fn beginning(length: usize) -> Vec<u8> {
        [head(200, "", length), b"\x7fELF".to_vec()].concat()
    }
}

#[derive(Default)]
struct State {
    /// The last reply for a path is repeated.
    replies: HashMap<String, VecDeque<Reply>>,
    requests: Vec<String>,
    connections: usize,
    met: usize,
}

type Shared = Arc<(Mutex<State>, Condvar)>;

pub struct Server {
    pub port: u16,
    state: Shared,
}

impl Server {
    pub fn start(tls: Option<Arc<rustls::ServerConfig>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), state: Shared::default() };
        let state = server.state.clone();
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                state.0.lock().unwrap().connections += 1;
                let (state, tls) = (state.clone(), tls.clone());
                std::thread::spawn(move || match tls {
                    None => serve(socket, &state),
                    Some(tls) => {
                        let session = rustls::ServerConnection::new(tls).unwrap();
                        serve(rustls::StreamOwned::new(session, socket), &state)
                    }
                });
            }
        });
        server
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn script(&self, path: &str, replies: impl Into<VecDeque<Reply>>) {
        self.state.0.lock().unwrap().replies.insert(path.to_owned(), replies.into());
    }

    /// The head of each request so far.
    pub fn requests(&self) -> Vec<String> {
        self.state.0.lock().unwrap().requests.clone()
    }

    pub fn gets(&self, path: &str) -> usize {
        let line = format!("GET {path} ");
        self.requests().iter().filter(|request| request.starts_with(&line)).count()
    }

    pub fn connections(&self) -> usize {
        self.state.0.lock().unwrap().connections
    }
}

fn serve(socket: impl Read + Write, state: &Shared) -> io::Result<()> {
    let mut socket = BufReader::new(socket);
    loop {
        let mut request = String::new();
        while socket.read_line(&mut request)? > "\r\n".len() {}
        state.0.lock().unwrap().requests.push(request.clone());
        let Some(rest) = request.strip_prefix("GET ") else {
            // As a proxy it connects to nothing, and answers the tunnelled request itself.
            match request.starts_with("CONNECT ") {
                true => socket.get_mut().write_all(b"HTTP/1.1 200 OK\r\n\r\n")?,
                false => return Ok(()),
            }
            continue;
        };
        let reply = next_reply(state, rest.split(' ').next().unwrap());
        return send(socket.get_mut(), reply, state);
    }
}

fn next_reply(state: &Shared, path: &str) -> Reply {
    match state.0.lock().unwrap().replies.get_mut(path) {
        Some(replies) if replies.len() > 1 => replies.pop_front().unwrap(),
        Some(replies) => replies[0].clone(),
        None => Reply::status(404),
    }
}

fn send(socket: &mut (impl Read + Write), reply: Reply, state: &Shared) -> io::Result<()> {
    match reply {
        Reply::Raw(bytes) => socket.write_all(&bytes).and_then(|()| socket.flush()),
        Reply::Stall(bytes) => socket.write_all(&bytes).and_then(|()| socket.read_exact(&mut [0])),
        Reply::Meet(count, reply) => {
            let (state_lock, arrival) = &**state;
            state_lock.lock().unwrap().met += 1;
            arrival.notify_all();
            let patience = Duration::from_secs(15);
            let waited = arrival
                .wait_timeout_while(state_lock.lock().unwrap(), patience, |it| it.met < count);
            let alone = waited.unwrap().1.timed_out();
            send(socket, if alone { Reply::status(409) } else { *reply }, state)
        }
    }
}
