//! A real S3 server on the loopback, and a relay in front of it that can misbehave.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::common::{Ran, conda_env};
use crate::publisher::Publisher;

pub const SECRETS: [&str; 2] = ["test-key-id", "test-secret-key"];

/// What the relay does with one request.
pub enum Fate {
    Pass,
    Answer(u16),
    /// The server acts on it, and its answer is lost.
    Lose,
    /// A 200 with this body, from the relay itself.
    Document(&'static str),
    /// Makes the file `held` in this folder, and passes the request on once there is one called `go`.
    /// The server's status line then goes in `delivered`.
    Hold(PathBuf),
}

/// `await FILE` waits for it. `await FILE TEXT` waits until it has that text.
const AWAIT: &str = r#"await() { for _ in {1..2400}; do ! grep -qse "${2:-}" "$1" || return 0; sleep 0.05; done; return 1; }"#;

type Rule = Box<dyn FnMut(&str) -> Fate + Send>;

pub struct Server {
    pub publisher: Publisher,
    process: Child,
    rclone: PathBuf,
    relay_port: u16,
    port: u16,
    rule: Arc<Mutex<Rule>>,
}

impl Server {
    /// With an empty bucket called `packages`.
    pub fn start() -> Self {
        let publisher = Publisher::new();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        std::fs::create_dir_all(publisher.path("data/packages")).unwrap();
        let mut minio = publisher.command(conda_env(&["minio-server"]).join("bin/minio"));
        minio.args(["server", "data", "--quiet", "--address", &format!("127.0.0.1:{port}")]);
        minio.envs([
            ("MINIO_ROOT_USER", SECRETS[0]),
            ("MINIO_ROOT_PASSWORD", SECRETS[1]),
            ("MINIO_BROWSER", "off"),
            ("MINIO_UPDATE", "off"),
        ]);
        let process = minio
            .env("HOME", publisher.root())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();

        let (listener, rule) = (
            TcpListener::bind("127.0.0.1:0").unwrap(),
            Arc::new(Mutex::new(Box::new(|_: &str| Fate::Pass) as Rule)),
        );
        let server = Self {
            publisher,
            process,
            rclone: conda_env(&["rclone"]),
            relay_port: listener.local_addr().unwrap().port(),
            port,
            rule: rule.clone(),
        };
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let rule = rule.clone();
                std::thread::spawn(move || relay(client, port, &rule));
            }
        });
        let is_up = |_| {
            std::thread::sleep(Duration::from_millis(200));
            server.sh("rclone lsf s3:packages").code == Some(0)
        };
        assert!((0..300).any(is_up));
        server
    }

    /// `rule` is given each request's head, in lower case.
    pub fn relay_by(&self, rule: impl FnMut(&str) -> Fate + Send + 'static) {
        *self.rule.lock().unwrap() = Box::new(rule);
    }

    /// From now on, passes each request and keeps its head.
    pub fn record(&self) -> Arc<Mutex<Vec<String>>> {
        let log = Arc::new(Mutex::new(Vec::new()));
        let shared = log.clone();
        self.relay_by(move |head| {
            shared.lock().unwrap().push(head.to_owned());
            Fate::Pass
        });
        log
    }

    /// kubesmith goes through the relay, and rclone's remote `s3` straight to the server.
    pub fn sh(&self, script: &str) -> Ran {
        let (Self { relay_port, port, .. }, [id, secret]) = (self, SECRETS);
        let ran = self.publisher.sh(&format!(
            "unset ${{!AWS_@}}; export no_proxy=127.0.0.1 AWS_ACCESS_KEY_ID={id} AWS_SECRET_ACCESS_KEY={secret} AWS_ENDPOINT_URL=http://127.0.0.1:{relay_port}
             export RCLONE_CONFIG=/dev/null RCLONE_CONFIG_S3_{{TYPE=s3,PROVIDER=Minio,ACCESS_KEY_ID={id},SECRET_ACCESS_KEY={secret},ENDPOINT=http://127.0.0.1:{port}}}
             PATH=$PATH:{}/bin
             {AWAIT}
             {script}",
            self.rclone.display()
        ));
        assert!(
            !SECRETS.iter().any(|it| ran.stdout.contains(it) || ran.stderr.contains(it)),
            "{}",
            ran.stderr
        );
        ran
    }

    /// What apt and a yum client accept from a copy of this prefix.
    #[track_caller]
    pub fn versions(&self, prefix: &str, key: &str) -> [String; 2] {
        self.sh(&format!("rm -rf repo; rclone copy s3:packages/{prefix} repo")).ok();
        self.publisher.versions(key)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// One request a connection.
fn relay(mut client: TcpStream, port: u16, rule: &Mutex<Rule>) -> std::io::Result<()> {
    let (mut reader, mut head) = (BufReader::new(client.try_clone()?), String::new());
    while reader.read_line(&mut head)? > 2 {}
    let lower = head.to_lowercase();
    let length = lower.lines().find_map(|it| it.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let fate = rule.lock().unwrap()(&lower);
    let mut reply = |status: u16, text: &str| {
        let length = text.len();
        write!(
            client,
            "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{text}"
        )
    };
    match fate {
        Fate::Answer(status) => reply(status, ""),
        Fate::Document(text) => reply(200, text),
        Fate::Lose => forward(&head, &body, port).map(drop),
        Fate::Pass => client.write_all(&forward(&head, &body, port)?),
        Fate::Hold(folder) => {
            std::fs::write(folder.join("held"), "held\n")?;
            while folder.exists() && !folder.join("go").exists() {
                std::thread::sleep(Duration::from_millis(50));
            }
            let answer = forward(&head, &body, port)?;
            let status_line = answer.split(|byte| *byte == b'\r').next().unwrap();
            std::fs::write(folder.join("delivered"), status_line)?;
            client.write_all(&answer)
        }
    }
}

fn forward(head: &str, body: &[u8], port: u16) -> std::io::Result<Vec<u8>> {
    let mut server = TcpStream::connect(("127.0.0.1", port))?;
    let head = head.replacen("\r\n", "\r\nConnection: close\r\n", 1);
    server.write_all(&[head.as_bytes(), body].concat())?;
    let mut answer = Vec::new();
    // It resets a connection whose body it had no need to read.
    let _ = server.read_to_end(&mut answer);
    Ok(answer)
}

/// The method and path of a request, from its head.
pub fn target(head: &str) -> &str {
    head.split('?').next().unwrap()
}

pub fn is_write(head: &str) -> bool {
    ["put", "post", "delete"].iter().any(|method| head.starts_with(method))
}
