FROM python:3.12-slim

RUN useradd --create-home --uid 1000 knn
WORKDIR /app
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY . .

USER knn
# Outside a container the config file keeps the server on loopback; inside, Docker's -p decides.
ENV NUMBA_CACHE_DIR=/home/knn/kernels STREAMLIT_SERVER_HEADLESS=true STREAMLIT_SERVER_FILE_WATCHER_TYPE=none
RUN python -m knn_core.warm_up

EXPOSE 8501
# Streamlit takes its base path with or without slashes around it.
HEALTHCHECK CMD ["python", "-c", "import os, posixpath, urllib.request; urllib.request.urlopen(posixpath.join('http://127.0.0.1:8501', os.environ.get('STREAMLIT_SERVER_BASE_URL_PATH', '').strip('/'), '_stcore/health'))"]
CMD ["python", "-m", "streamlit", "run", "app.py", "--server.address", "0.0.0.0", "--server.port", "8501"]
