#include <kgprobe/model/request_encoder.h>

#include <iostream>

int main(int argc, char** argv) try {
  const kgprobe::Model model(argc > 1 ? argv[1] : "google/flan-t5-small", {});
  const auto request = kgprobe::RequestEncoder(model, {}).encode("Is ice cold?", {"yes", "no"});
  const kgprobe::Logprobs scores = model.load_scorer()->score({&request, 1})[0];
  std::cout << scores[0] << ' ' << scores[1] << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
