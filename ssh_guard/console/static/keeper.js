// Holds the session's token across a reload. A browser writes every kind of storage to disk, where an agent could read it.
let session = "";

onconnect = ({ ports: [page] }) => {
  page.onmessage = ({ data }) => {
    session = data || session;
    page.postMessage(session);
  };
};
