//! A server or a proxy on loopback, which records each request and gives the answer it is told to.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{mem, thread};

pub struct Server {
    /// The IP address and the port.
    pub address: String,
    pub url: String,
    state: Arc<Mutex<State>>,
}

/// Gets a request, and gives the bytes that answer it.
type Respond = Box<dyn Fn(&str) -> Vec<u8> + Send>;

#[derive(Default)]
struct State {
    /// With `None`, the server keeps the connection open and sends nothing.
    respond: Option<Respond>,
    delay: Duration,
    requests: Vec<String>,
}

impl Server {
    /// An HTTP server. It records the first line and the headers of each request.
    pub fn start() -> Self {
        Self::reading(|stream| {
            let lines = BufReader::new(stream).lines().map_while(Result::ok);
            Ok(Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n"))
        })
    }

    /// A server for any protocol. It records what `read_request` returns.
    pub fn reading(read_request: fn(&mut TcpStream) -> io::Result<String>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        thread::spawn(move || {
            let mut stalled = Vec::new();
            for mut stream in listener.incoming().flatten() {
                let Ok(request) = read_request(&mut stream) else { continue };
                let mut state = shared.lock().unwrap();
                let answer = state.respond.as_ref().map(|respond| respond(&request));
                state.requests.push(request);
                match answer {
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
        Self { url: format!("http://{address}/rules"), address, state }
    }

    pub fn url_of(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// `head` is the status, and any headers after it.
    pub fn answer(&self, head: &str, body: &str) {
        self.send(http_answer(head, body));
    }

    /// Like [`answer`](Self::answer), but `head_for` chooses the head by the request's path.
    pub fn answer_by_path(&self, head_for: fn(&str) -> &str, body: &'static str) {
        self.state.lock().unwrap().respond = Some(Box::new(move |request| {
            let path = request.split(' ').nth(1).unwrap_or_default();
            http_answer(head_for(path), body).into_bytes()
        }));
    }

    pub fn send(&self, bytes: impl Into<Vec<u8>>) {
        let bytes = bytes.into();
        self.state.lock().unwrap().respond = Some(Box::new(move |_| bytes.clone()));
    }

    pub fn stall(&self) {
        self.state.lock().unwrap().respond = None;
    }

    pub fn delay_answers(&self, delay: Duration) {
        self.state.lock().unwrap().delay = delay;
    }

    pub fn requests(&self) -> Vec<String> {
        self.state.lock().unwrap().requests.clone()
    }

    /// Returns the requests so far, and forgets them.
    pub fn take_requests(&self) -> Vec<String> {
        mem::take(&mut self.state.lock().unwrap().requests)
    }

    pub fn first_lines(&self) -> Vec<String> {
        let first = |request: &String| request.lines().next().unwrap_or_default().to_owned();
        self.requests().iter().map(first).collect()
    }
}

fn http_answer(head: &str, body: &str) -> String {
    let length = body.len();
    format!("HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}")
}

pub fn header<'a>(request: &'a str, name: &str) -> Option<&'a str> {
    let mut headers = request.lines().filter_map(|line| line.split_once(": "));
    headers.find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}
