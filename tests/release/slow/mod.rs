mod clients;
mod elsewhere;
mod kills;
