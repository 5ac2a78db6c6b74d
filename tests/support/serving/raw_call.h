// Any method of any service, as bytes, with none of the library's help.
#pragma once

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>

#include <future>
#include <map>
#include <string>

namespace ridgeline {

struct RawReply {
  grpc::Status status;
  std::string first_message;
  std::string pushback;
};

// Sends one message, and hangs up on a call that goes on after its first reply.
inline RawReply RawCall(const std::shared_ptr<grpc::Channel>& channel, const std::string& method,
                        const std::string& message = "",
                        const std::map<std::string, std::string>& metadata = {}) {
  struct Call : grpc::ClientBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer> {
    void OnReadDone(bool ok) override {
      grpc::Slice bytes;
      if (ok && reply.DumpToSingleSlice(&bytes).ok()) first.assign(bytes.begin(), bytes.end());
      has_reply = ok;
      if (ok) context.TryCancel();
    }
    void OnDone(const grpc::Status& status) override {
      std::promise(std::move(ended)).set_value(has_reply ? grpc::Status::OK : status);
    }

    grpc::ClientContext context;
    grpc::ByteBuffer reply;
    std::string first;
    bool has_reply = false;
    std::promise<grpc::Status> ended;
  } call;
  std::future<grpc::Status> ending = call.ended.get_future();
  for (const auto& [key, value] : metadata) call.context.AddMetadata(key, value);
  const grpc::Slice slice(message);
  const grpc::ByteBuffer request(&slice, 1);
  grpc::GenericStub(channel).PrepareBidiStreamingCall(&call.context, method, {}, &call);
  call.StartWriteLast(&request, {});
  call.StartRead(&call.reply);
  call.StartCall();
  RawReply reply{ending.get(), call.first};
  for (const auto& [key, value] : call.context.GetServerTrailingMetadata()) {
    if (key == "grpc-retry-pushback-ms") reply.pushback.assign(value.begin(), value.end());
  }
  return reply;
}

inline std::shared_ptr<grpc::Channel> PlainChannel(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

// By gRPC's health service. The empty name asks whether it is ready.
inline bool IsServing(const std::string& address, const std::string& service = "") {
  const std::string request = "\x0A" + std::string(1, static_cast<char>(service.size())) + service;
  return RawCall(PlainChannel(address), "/grpc.health.v1.Health/Check", request).first_message ==
         "\x08\x01";
}

}  // namespace ridgeline
