# From the project's root:
#   docker build -f deploy/Dockerfile -t ridgeline .
#   docker build -f deploy/Dockerfile -t ridgeline:nvidia --target nvidia .

FROM debian:12-slim AS build
SHELL ["/bin/bash", "-euo", "pipefail", "-c"]
WORKDIR /source
COPY scripts/packages.sh scripts/
RUN source scripts/packages.sh && install_missing "${BUILD_PACKAGES[@]}"
COPY . .
RUN cmake -S . -B build -G Ninja -DRIDGELINE_TESTS=OFF -DRIDGELINE_BENCH=OFF \
 && cmake --build build --parallel "$(nproc)" --target programs \
 && strip build/bin/* \
 && scripts/runtime_packages.sh build/bin/* > build/packages

FROM debian:12-slim AS runtime
COPY --from=build /source/build/packages /tmp/packages
RUN apt-get update \
 && xargs --arg-file=/tmp/packages apt-get install --yes --no-install-recommends \
 && rm -rf /var/lib/apt/lists/* /tmp/packages \
 && useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin ridgeline
COPY --from=build /source/build/bin/ /usr/local/bin/
# Drivers keep compiled shaders there, and the user has no home.
ENV XDG_CACHE_HOME=/tmp
EXPOSE 50051 9464
ENTRYPOINT ["ridgeline-server"]
CMD ["--demo", "--listen", "0.0.0.0:50051", "--metrics", "0.0.0.0:9464", "--allow-plaintext"]

# The container toolkit mounts the host's driver, but its EGL part only for the graphics capability.
FROM runtime AS nvidia
RUN apt-get update \
 && apt-get install --yes --no-install-recommends libx11-6 libxext6 \
 && rm -rf /var/lib/apt/lists/* \
 && mkdir -p /usr/share/glvnd/egl_vendor.d \
 && echo '{"file_format_version": "1.0.0", "ICD": {"library_path": "libEGL_nvidia.so.0"}}' \
      > /usr/share/glvnd/egl_vendor.d/10_nvidia.json
ENV NVIDIA_DRIVER_CAPABILITIES=compute,graphics,utility
USER 10001:10001

# AMD and Intel GPUs through /dev/dri, or else the CPU. It is last, and so the default.
FROM runtime AS mesa
RUN apt-get update \
 && apt-get install --yes --no-install-recommends libegl-mesa0 libgl1-mesa-dri \
 && rm -rf /var/lib/apt/lists/*
USER 10001:10001
