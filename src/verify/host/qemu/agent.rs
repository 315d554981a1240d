//! This end of the serial channel on which templates/verify/vm/agent.sh takes commands.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use crate::verify::host::interrupt;
use crate::verify::host::process::Output;

/// The agent sends no more of either stream.
const STREAM_LIMIT: usize = 4 << 20;
/// How much longer than a command's own limit the agent may take to answer.
const GRACE: Duration = Duration::from_secs(300);

pub struct Agent(BufReader<Channel>);

impl Agent {
    /// Waits for the agent to start. The end of the channel means that QEMU has exited.
    pub fn await_on(stream: UnixStream, limit: Duration) -> io::Result<Self> {
        let pause = Some(Duration::from_millis(100));
        stream.set_read_timeout(pause)?;
        stream.set_write_timeout(pause)?;
        let mut agent = Self(BufReader::new(Channel { stream, deadline: Instant::now() + limit }));
        agent.line()?;
        Ok(agent)
    }

    /// Has a command line run. Its output has no status, which the command must print for itself.
    pub fn run(
        &mut self,
        command: &str,
        input: Option<File>,
        limit: Duration,
    ) -> io::Result<Output> {
        self.send(command, input, limit)?;
        let stdout_length = self.length()?;
        let stderr_length = self.length()?;
        let stdout = self.text(stdout_length)?;
        let stderr = self.text(stderr_length)?;
        Ok(Output { status: None, stdout, stderr })
    }

    /// For a command that ends the machine, and so may get no reply.
    pub fn run_last(&mut self, command: &str, limit: Duration) -> io::Result<()> {
        self.send(command, None, limit)?;
        match io::copy(&mut self.0, &mut io::sink()) {
            Err(error) if error.kind() != ErrorKind::ConnectionReset => Err(error),
            _ => Ok(()),
        }
    }

    fn send(&mut self, command: &str, input: Option<File>, limit: Duration) -> io::Result<()> {
        let input_length =
            input.as_ref().map_or(Ok(0), |file| file.metadata().map(|it| it.len()))?;
        let request = format!("{} {input_length} {}\n{command}", command.len(), limit.as_secs());
        let channel = self.0.get_mut();
        channel.deadline = Instant::now() + limit + GRACE;
        channel.write_all(request.as_bytes())?;
        if let Some(file) = input.filter(|_| input_length > 0) {
            self.line()?;
            io::copy(&mut file.take(input_length), self.0.get_mut())?;
        }
        Ok(())
    }

    fn line(&mut self) -> io::Result<String> {
        let mut line = String::new();
        match self.0.by_ref().take(100).read_line(&mut line)? {
            0 => Err(ErrorKind::UnexpectedEof.into()),
            _ => Ok(line),
        }
    }

    fn length(&mut self) -> io::Result<usize> {
        match self.line()?.trim().parse() {
            Ok(length) if length <= STREAM_LIMIT => Ok(length),
            _ => Err(ErrorKind::InvalidData.into()),
        }
    }

    fn text(&mut self, length: usize) -> io::Result<String> {
        let mut bytes = vec![0; length];
        self.0.read_exact(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// It waits until its deadline, or Ctrl-C.
struct Channel {
    stream: UnixStream,
    deadline: Instant,
}

impl Channel {
    fn patiently(
        &mut self,
        mut transfer: impl FnMut(&mut UnixStream) -> io::Result<usize>,
    ) -> io::Result<usize> {
        while interrupt::check().is_ok() && Instant::now() < self.deadline {
            match transfer(&mut self.stream) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                done => return done,
            }
        }
        Err(ErrorKind::TimedOut.into())
    }
}

impl Read for Channel {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.patiently(|stream| stream.read(buffer))
    }
}

impl Write for Channel {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.patiently(|stream| stream.write(buffer))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
