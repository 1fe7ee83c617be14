//! An HTTP server on loopback that gives the answer it is told to.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

pub struct Server {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// With `None`, the server keeps the connection open and sends nothing.
    answer: Option<Vec<u8>>,
    delay: Duration,
    requests: Vec<String>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/rules", listener.local_addr().unwrap());
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        thread::spawn(move || {
            let mut stalled = Vec::new();
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let mut state = shared.lock().unwrap();
                state.requests.push(request.join("\n").to_lowercase());
                match state.answer.clone() {
                    Some(answer) => {
                        let delay = state.delay;
                        thread::spawn(move || {
                            thread::sleep(delay);
                            stream.write_all(&answer)
                        });
                    }
                    None => stalled.push(stream),
                }
            }
        });
        Self { url, state }
    }

    /// `head` is the status, and any headers after it.
    pub fn answer(&self, head: &str, body: &str) {
        let length = body.len();
        self.send(Some(format!(
            "HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}"
        )));
    }

    pub fn delay_answers(&self, delay: Duration) {
        self.state.lock().unwrap().delay = delay;
    }

    pub fn send(&self, answer: Option<String>) {
        self.state.lock().unwrap().answer = answer.map(String::into_bytes);
    }

    /// Returns the first line and the headers of each request so far, in lower case.
    pub fn requests(&self) -> Vec<String> {
        self.state.lock().unwrap().requests.clone()
    }
}
